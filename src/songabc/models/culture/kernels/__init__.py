"""The compiled simulator. Newborn birds learn side by side, one in each lane of a vector."""
