"""CSV files and workbooks: their headers, their columns, and what the values in those mean."""
