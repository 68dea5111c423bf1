"""From numbers and records to terminal tables, HTML and exports."""
