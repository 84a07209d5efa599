# Reservo es un espacio inventado, al igual que sus salas, tarifas y normas.
format: 1
title: Reservo
description: "Salas de reuniones: reservas, precios y normas, cada tema con su especialista."
order: 3
entry: recepcion
language: es
timezone: Europe/Madrid
brand:
  name: Reservo
  colour: "#6d3fc0"
  welcome: Compare precios, reserve una sala o consulte las normas. El espacio es inventado.
starters:
  - Compara el precio de Focus, Studio y Boardroom, todos pro, 3h.
  - Reserva Studio, tarifa pro, 2 horas, a nombre de Ana Ruiz.
  - ¿Cuánto cuesta Boardroom basic 2h y puedo llevar comida?
  - ¿Qué dice el reglamento sobre cancelar?
people:
  socia: {name: Ana Ruiz}
  gestor: {name: Iker Soler, role: admin}
labels: {room: Sala, tier: Tarifa, hours: Horas, member: Socio, price_cents: Precio, booking_id: Reserva}
