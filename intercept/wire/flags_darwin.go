package wire

const receiveFlags = 0
