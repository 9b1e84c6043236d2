"""What to install. Confirmed steps enter, further releases are measured, and advice leaves as facts for the report."""
