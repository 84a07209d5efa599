# Who the pretend website can sign in: the claims of each one's token.
# The hotel's records, such as data/invoices.json, name a guest by this `sub`.
- {sub: guest, name: Alex Morgan, email: alex.morgan@example.com}
- {sub: priya, name: Priya Nair, email: priya.nair@example.com}
