# The rules of rules.yml with their conditions, which a language model wrote.
rules:
  - rule: Revenue is the sum of the fees of completed visits only; cancelled and no-show visits earn nothing.
    table: visits
    where: status = 'completed'
    when: revenue
  - rule: Helpline waiting times leave out abandoned calls, unless the question asks about abandoned calls.
    table: helpline_calls
    where: outcome <> 'abandoned'
    when: [wait, waiting]
    unless: abandoned
terms:
  long visit:
    means: A completed visit with a duration of 45 minutes or more.
    table: visits
    where: status = 'completed' and duration_minutes >= 45
