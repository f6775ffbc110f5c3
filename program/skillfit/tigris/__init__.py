"""The LearnSphere/Tigris front end. Nothing here loads a library before a job needs it."""
