"""What the commands write for people to read: pages, tables and figures."""
