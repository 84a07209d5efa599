entry: recepcion
language: es
