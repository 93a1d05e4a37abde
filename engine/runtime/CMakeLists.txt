# Joins the other parts, and owns their threads.
add_engine_part(PUBLIC beatd_import beatd_mix)
