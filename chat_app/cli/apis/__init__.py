"""What `frontdesk add-api` and `frontdesk new --api` share."""
