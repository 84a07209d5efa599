"""Who is asking, once people sign in: accounts, logins, keys, and who may manage them."""
