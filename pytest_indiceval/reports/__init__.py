"""A summary as text, HTML and other formats. Reports compute nothing of their own."""
