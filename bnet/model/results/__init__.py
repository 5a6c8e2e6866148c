"""The answers to questions: small values that print well."""
