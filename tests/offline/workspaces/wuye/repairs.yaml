name: 维修组
description: 报修和维修进度。
tools: [create_ticket, ticket_status]
