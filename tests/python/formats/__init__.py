"""Reading and writing each format of src/formats, against its own tools."""
