# Who the pretend website can sign in: the claims of each one's token. data/invoices.json has her invoices.
- {sub: priya, name: Priya Nair, email: priya.nair@example.com}
