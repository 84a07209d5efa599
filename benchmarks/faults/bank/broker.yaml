name: Broker
description: Buys shares.
remote: {openai: "${OPENAI_BASE_URL}", headers: {X-Server: "${SERVER}"}, writes: true, timeout: 2}
