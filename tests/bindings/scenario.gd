# The scenario of system/test_bindings.py, in GDScript.
extends SceneTree


func open():
	var music = load("res://addons/beatd/beatd.gd").new()
	music.socket = load("res://socket_3.gd").new()
	music.url = OS.get_environment("BEATD_URL")
	root.add_child(music)
	return music


func say(step, passed):
	printerr(step, " ok" if passed else " FAILED")


func _initialize():
	OS.low_processor_usage_mode_sleep_usec = 2000
	paused = true  # The music goes on behind a pause menu.
	var music = open()
	yield(create_timer(1.2), "timeout")
	say("absent", not music.connected and music.get_music_position() == null)
	for _beat in range(3):
		yield(music, "beat")
	var first = yield(music, "beat")
	var second = yield(music, "beat")
	say("beats", second.index == first.index + 1 and abs(second.time - first.time - 0.25) < 0.02)
	music.judge(second.time + 0.06)
	var judgement = yield(music, "judged")
	say("judgement", judgement.window == "good" and abs(judgement.error_ms - 60) < 20)

	music.subscribe("lead/9s/cue/main/sword/")
	music.send("seek 20.5s")
	var cue = yield(music, "announced")[1]
	say("lead", cue.time > music.now() + 1 and cue.payload.mark == "é")
	music.send("seek 0s")
	var revision = yield(music, "revised")[1]
	say("cancel", revision.id == cue.id and revision.revision == "cancelled")
	music.judge(music.now(), "cue/main/nothing/")
	var no_target = yield(music, "judged") == null
	say("queries", no_target and music.get_music_position().meter == "4/4")

	var was_lost = not yield(music, "connection_changed")
	var beat = yield(music, "beat")
	say("restart", was_lost and beat.position.bpm == 200)
	music.queue_free()
	var cycles = 0
	while cycles < 100:
		music = open()
		if cycles % 2 == 0:
			yield(music, "connection_changed")
		music.queue_free()
		yield(self, "idle_frame")
		cycles += 1
	say("cycles", cycles == 100)
	quit()
