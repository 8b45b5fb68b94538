SELECT {{ params.days }} AS days
