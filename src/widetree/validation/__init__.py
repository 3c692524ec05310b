"""Bootstrap support and silhouettes."""
