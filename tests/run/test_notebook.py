import base64
import io
import re
from html import unescape

import numpy as np
from PIL import Image

import gpusim
from tests.experiments import SMALL


def test_shows_the_present_picture_and_the_parameters(backend):
    sim = gpusim.Simulation("pps/paper", beta=12.5, backend=backend, **SMALL)
    sim.step(7)
    html = sim._repr_html_()
    image = Image.open(io.BytesIO(base64.b64decode(re.search('base64,([^"]+)', html)[1])))
    np.testing.assert_array_equal(image, sim.render(image.size))
    assert "<th>beta</th><td>12.5</td>" in html and "step 7" in html
    assert sim.steps == 7


def test_users_text_stays_text(tmp_path):
    text = '"><script>a & b</script>'
    (tmp_path / "mine.toml").write_text(f"model = 'pps'\ntitle = '{text}'\ndescription = '{text}'")
    html = gpusim.Simulation(tmp_path / "mine.toml", **SMALL)._repr_html_()
    assert "<script" not in html
    assert unescape(html).count(text) == 3


def test_says_why_there_is_no_picture():
    with gpusim.Simulation("pps/paper", **SMALL) as sim:
        pass
    assert "No picture: this Simulation is closed" in sim._repr_html_()
