# The add-on's socket.gd for Godot 3, which is the version that Debian has.
extends Reference

var _client = WebSocketClient.new()


func open(url: String) -> void:
	_client = WebSocketClient.new()
	_client.connect_to_url(url)


func close() -> void:
	_client.disconnect_from_host()
	_client = WebSocketClient.new()


func is_open() -> bool:
	return _client.get_connection_status() == WebSocketClient.CONNECTION_CONNECTED


func send(message: Dictionary) -> void:
	_client.get_peer(1).set_write_mode(WebSocketPeer.WRITE_MODE_TEXT)
	_client.get_peer(1).put_packet(to_json(message).to_utf8())


func receive() -> Array:
	_client.poll()
	var messages = []
	while is_open() and _client.get_peer(1).get_available_packet_count() > 0:
		messages.append(parse_json(_client.get_peer(1).get_packet().get_string_from_utf8()))
	return messages


func now() -> float:
	return OS.get_ticks_usec() / 1000000.0


func run_while_paused(node: Node) -> void:
	node.pause_mode = Node.PAUSE_MODE_PROCESS
