# The defaults: for Snake, the published algorithm under the rules as the 2014 README describes them.
rules: standard
