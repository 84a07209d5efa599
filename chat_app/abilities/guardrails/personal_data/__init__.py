"""Cards, IBANs, email addresses, phone numbers and national ids."""
