# Written by a language model for an invented firm.
rules:
  - Clients and hires that are soft-deleted (deleted_at is set) or test rows (is_test) are left out of every figure, unless the question asks for them.
  - Revenue counts only hires whose status is 'returned' or 'on_hire'. Counts of hires, hire days and booked value include every status.
  - Repair spend leaves out warranty repairs (is_warranty), because the maker pays for them. Counts of repairs and labour hours include them.
terms:
  long hire: A hire whose hire_days is 14 or more.
