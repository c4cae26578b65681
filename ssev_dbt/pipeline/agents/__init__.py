"""`--effort deep`: the seven roles of ReCAPAgent-SQL, as small steps on the pipeline's parts."""
