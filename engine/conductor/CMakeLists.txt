# Turns commands into plans. It is plain values, with no protobuf, file, thread or clock.
add_engine_part(PUBLIC beatd_words)
