# The published algorithm, under the rules as the 2014 README describes them.
extends: published
rules: standard
