"""Files and DataFrames in; validated steps and response matrices out."""
