name: Payroll
description: Pay for staff.
audience: [staff]
