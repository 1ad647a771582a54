output colours string = '["red"]'
