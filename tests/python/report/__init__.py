"""The HTML report of src/report, and what text from files may do in it."""
