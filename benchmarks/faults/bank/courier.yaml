name: Courier
description: Sends parcels.
remote: {a2a: "${SERVICES}/a2a", headers: {X-Server: "${SERVER}"}, writes: true, timeout: 2}
