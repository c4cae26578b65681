# The rules of rules.yml with their conditions, which a language model wrote.
rules:
  - rule: Clients and hires that are soft-deleted (deleted_at is set) or test rows (is_test) are left out of every figure, unless the question asks for them.
    table: [clients, hires]
    where: deleted_at is null and not is_test
  - rule: Revenue counts only hires whose status is 'returned' or 'on_hire'. Counts of hires, hire days and booked value include every status.
    table: hires
    where: status in ('returned', 'on_hire')
    when: revenue
  - rule: Repair spend leaves out warranty repairs (is_warranty), because the maker pays for them. Counts of repairs and labour hours include them.
    table: repairs
    where: not is_warranty
    when: [repair spend, repair cost]
terms:
  long hire:
    means: A hire whose hire_days is 14 or more.
    table: hires
    where: hire_days >= 14
