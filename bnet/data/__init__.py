"""Any frame, array or sparse matrix in, coded rows out.

- `dataset`: ``as_dataset(frame)`` takes whatever a user passes as data, and codes each column once.
- `schema`: the reader. ``Schema(domains)`` pairs columns with a model's variables, infers what its
  domains leave open, and reads a dataset into `coded.CodedRows`.
- `counting`: ``count(columns, weights)`` is the table of a family of columns.

The other modules serve these three. Importing any of them loads NumPy alone.
"""
