# beatd for Godot, through `beatbridge --web`. Times are seconds on the clock of now().
# Events and positions are dictionaries with the fields of the WebSocket protocol, and `time`.
extends Node

signal beat(event)
signal bar(event)
signal cue(event)
# For a topic given to subscribe().
signal announced(topic, event)
# Its `revision` is "retimed", "held" or "cancelled".
signal revised(topic, event)
signal judged(judgement)
signal replied(id, result)
signal connection_changed(connected)

const RETRY_AFTER = 1.0
const STALE_AFTER = 0.5
const SILENT_AFTER = 5.0

var url = "ws://127.0.0.1:17442/ws"
var token = ""
var player = "main"
var socket = null
# Whether both the bridge and the daemon are there.
var connected = false

var _open = false
var _told = false
var _tried_at = 0.0
var _heard_at = 0.0
var _probed_at = 0.0
var _next_id = 0
var _waiting = {}
var _probes = []
var _course = []
var _topics = []
var _announced = {}


func _enter_tree() -> void:
	if socket == null:
		socket = load("res://addons/beatd/socket.gd").new()
	socket.run_while_paused(self)
	_try()


func _exit_tree() -> void:
	socket.close()


func now() -> float:
	return socket.now()


# Any topic, with or without a lead: "lead/350ms/cue/main/sword/".
func subscribe(topic: String) -> void:
	_topics.append(topic)
	if _probes.size() > 0:
		request("subscribe", {"topic": topic})


func unsubscribe(topic: String) -> void:
	_topics.erase(topic)
	if _probes.size() > 0:
		request("unsubscribe", {"name": topic})


# What is heard now; null while there is no daemon.
func get_music_position():
	var point = null
	for each in _course:
		if point == null or _local(each.time_ms) <= now():
			point = each
	if point == null:
		return null
	var place = point.position.duplicate()
	var elapsed = now() - _local(point.time_ms) if place.state == "playing" else 0.0
	var beats = clamp(elapsed * point.beats_per_second, -place.beat_phase, 1 - place.beat_phase)
	place.seconds += elapsed * place.speed
	place.elapsed_seconds += elapsed * place.speed
	place.beat_phase += beats
	place.elapsed_beats += beats
	return place


# The answer comes as `judged`, with `error_ms`, `window`, `hit` and `target`; it is null
# if no target is near.
func judge(pressed_at: float, topic: String = "") -> int:
	var targets = topic if topic != "" else "beat/%s/" % player
	return request("judge", {"time_ms": (pressed_at + _offset()) * 1000, "topic": targets})


# Any command, in beatctl's words: "state combat".
func send(command: String) -> int:
	return request("command", {"command": command})


# Any request of the protocol. Returns the id that `replied` will give.
func request(type: String, fields: Dictionary = {}) -> int:
	_next_id += 1
	if not socket.is_open():
		push_warning("beatd: no bridge answers at %s" % url)
		return _next_id
	var message = fields.duplicate()
	message["type"] = type
	message["id"] = _next_id
	_waiting[_next_id] = {"type": type, "sent_at": now()}
	socket.send(message)
	return _next_id


func _process(_delta: float) -> void:
	var messages = socket.receive()
	for message in messages:
		_heard_at = now()
		_take(message)
	if socket.is_open() and not _open:
		_open = true
		_heard_at = now()
		request("authorize", {"token": token})
	if _open and (not socket.is_open() or now() - _heard_at > SILENT_AFTER):
		_lose()
	elif not _open and now() - _tried_at > RETRY_AFTER:
		_set_connected(false, "no bridge answers at %s; start `beatbridge --web`" % url)
		_try()
	elif _open and now() - _probed_at > (0.05 if _probes.size() < 8 else 1.0):
		_probe()


func _try() -> void:
	_tried_at = now()
	socket.open(url)


# Sockets are read once a frame, which would put the clocks out by half of one. So the answer is
# waited for, but for no more than 2 ms.
func _probe() -> void:
	_probed_at = now()
	var id = request("time")
	while _waiting.has(id) and now() - _probed_at < 0.002:
		for message in socket.receive():
			_take(message)


func _lose() -> void:
	socket.close()
	_open = false
	_waiting.clear()
	_probes.clear()
	_course = []
	_forget_heard()
	for entry in _announced.values():
		entry.event["revision"] = "cancelled"
		emit_signal("revised", entry.topic, entry.event)
	_announced.clear()
	_set_connected(false, "the bridge at %s has gone" % url)


func _set_connected(value: bool, cause: String) -> void:
	if not value and (connected or not _told):
		push_warning("beatd: " + cause)
	_told = true
	if value != connected:
		connected = value
		emit_signal("connection_changed", value)


# The bridge's clock less ours, from the fastest probe.
func _offset() -> float:
	var best = {"trip": INF, "offset": 0.0}
	for probe in _probes:
		if probe.trip < best.trip:
			best = probe
	return best.offset


func _local(time_ms: float) -> float:
	return time_ms / 1000 - _offset()


func _take(message: Dictionary) -> void:
	if message.type == "course":
		_course = message.points
		_set_connected(message.health.connection != "none", "no daemon; start `beatd play`")
	elif message.type == "event":
		_take_event(message.subscription, message.event, _local(message.sent_ms))
	elif _waiting.has(int(message.id)):
		var id = int(message.id)
		var asked = _waiting[id]
		_waiting.erase(id)
		if message.has("error"):
			push_warning("beatd: " + message.error)
		elif asked.type == "time":
			_take_time(asked.sent_at, message.result / 1000)
		elif asked.type == "judge":
			if message.result != null:
				message.result.target["time"] = _local(message.result.target.time_ms)
			emit_signal("judged", message.result)
		emit_signal("replied", id, message.get("result"))


func _take_time(sent_at: float, theirs: float) -> void:
	var trip = now() - sent_at
	_probes.append({"trip": trip, "offset": theirs - sent_at - trip / 2})
	if _probes.size() > 16:
		_probes.pop_front()
	if _probes.size() == 1:
		for kind in ["beat", "bar", "cue"]:
			request("subscribe", {"name": "#" + kind, "topic": "%s/%s/" % [kind, player]})
		for topic in _topics:
			request("subscribe", {"topic": topic})
		request("follow", {"player": player})


func _take_event(subscription: String, event: Dictionary, sent_at: float) -> void:
	event["time"] = _local(event.time_ms)
	var on_grid = event.kind in ["beat", "bar", "grid"]
	if on_grid and event.revision == "none" and now() - max(sent_at, event.time) > STALE_AFTER:
		return
	if subscription.begins_with("#"):
		if event.revision == "none":
			emit_signal(subscription.substr(1), event)
		return
	_forget_heard()
	_announced[subscription + event.id] = {"topic": subscription, "event": event}
	emit_signal("announced" if event.revision == "none" else "revised", subscription, event)


func _forget_heard() -> void:
	for key in _announced.keys():
		var event = _announced[key].event
		if event.revision == "cancelled" or (event.revision != "held" and event.time < now()):
			_announced.erase(key)
