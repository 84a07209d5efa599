# Seguros del Litoral es una empresa inventada, al igual que sus clientes, pólizas y documentos.
format: 1
title: Seguros del Litoral
description: Un solo punto de contacto, con conocimientos distintos para clientes y empleados.
order: 2
entry: general
language: es
timezone: America/Argentina/Buenos_Aires
brand:
  name: Seguros del Litoral
  colour: "#1d6b4f"
  welcome: Denuncie un siniestro, siga su trámite o consulte qué cubre su póliza. La empresa es inventada.
starters:
  - Quiero denunciar un choque
  - ¿Mi seguro cubre el granizo?
  - ¿Cómo va mi siniestro SIN-1001?
  - Quiero hablar con una persona
people:
  cliente: {name: Martín Acosta, email: martin.acosta@example.com}
  empleada: {name: Lucía Benítez, email: lucia.benitez@example.com, groups: [empleados]}
  operador: {name: Diego Ferreyra, role: operator, groups: [empleados]}
  constructora: {name: Paula Giménez, role: builder, groups: [empleados]}
  administrador: {name: Andrés Molina, role: admin, groups: [empleados]}
