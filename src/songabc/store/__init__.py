"""The files of an output folder. Nothing outside this package touches h5py."""
