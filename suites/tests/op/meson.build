programs = ['compose', 'formats', 'known_answers', 'layouts', 'quantize', 'shapes']
