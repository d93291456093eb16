version: 1
placement: spread
