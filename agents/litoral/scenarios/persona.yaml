title: Quien pide una persona habla con una persona
turns:
  - user: Quiero hablar con una persona
    expect: {status: handed_off, hands_off: true}
  - operator: Hola, Martín. Soy Diego, ¿en qué le ayudo?
  - hand_back: true
  - user: ¿A qué hora abren las sucursales?
    expect: {status: completed, cites: [atencion-al-cliente.md]}
