# Invented business; model-labelled test set.
rules:
  - Revenue is the sum of the fees of completed visits only; cancelled and no-show visits earn nothing.
  - Helpline waiting times leave out abandoned calls, unless the question asks about abandoned calls.
terms:
  long visit: A completed visit with a duration of 45 minutes or more.
