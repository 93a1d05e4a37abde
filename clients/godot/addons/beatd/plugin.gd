@tool
extends EditorPlugin


func _enable_plugin() -> void:
	add_autoload_singleton("Beatd", "res://addons/beatd/beatd.gd")


func _disable_plugin() -> void:
	remove_autoload_singleton("Beatd")
