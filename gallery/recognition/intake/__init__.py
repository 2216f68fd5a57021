"""The ways in for photos and clips, which become sightings and visits."""
