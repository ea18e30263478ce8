"""The stages of src/dsp, against SciPy, NumPy and the peers."""
