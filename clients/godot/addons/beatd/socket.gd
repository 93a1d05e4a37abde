# All that differs between versions of Godot.
extends RefCounted

var _peer: WebSocketPeer


func open(url: String) -> void:
	_peer = WebSocketPeer.new()
	_peer.inbound_buffer_size = 1 << 22
	_peer.connect_to_url(url)


func close() -> void:
	_peer.close()


func is_open() -> bool:
	return _peer.get_ready_state() == WebSocketPeer.STATE_OPEN


func send(message: Dictionary) -> void:
	_peer.send_text(JSON.stringify(message))


func receive() -> Array:
	_peer.poll()
	var messages = []
	while _peer.get_available_packet_count() > 0:
		messages.append(JSON.parse_string(_peer.get_packet().get_string_from_utf8()))
	return messages


func now() -> float:
	return Time.get_ticks_usec() / 1000000.0


func run_while_paused(node: Node) -> void:
	node.process_mode = Node.PROCESS_MODE_ALWAYS
