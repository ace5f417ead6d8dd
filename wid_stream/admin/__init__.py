"""Running a site: the doctor, the broker's configuration and its accounts."""
