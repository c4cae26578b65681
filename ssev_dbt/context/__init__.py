"""What a language model is shown: tables, values, rules and examples."""
