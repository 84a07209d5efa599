"""What `frontdesk add-api` and `frontdesk new --api` write. Nothing here touches a file."""
