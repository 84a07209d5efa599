entry: front
model: openai-chat:house
prices:
  "openai-chat:house": &price {input: 3, cached_input: 0.3, output: 15}
  broker: *price
  courier: *price
caps:    # Never reached, but every message is counted, and every call reserves against them.
  workspace: {daily_usd: 10000}
  person: {daily_usd: 10000}
  messages_per_minute: 100000
people:
  guest: {name: Guest}
  clerk: {name: Clerk, role: operator}
guests: true
website:
  secret_env: SITE_SECRET
apis:
  shop:
    spec: shop.json
    base_url: ${SERVICES}/shop
    headers: {X-Server: "${SERVER}"}
    timeout: 2
    operations:
      order: {needs_approval: false}
      refund: {needs_approval: operator}
webhooks:
  tickets:
    url: ${SERVICES}/hook
    secret_env: HOOK_SECRET
    include: [text, arguments]
